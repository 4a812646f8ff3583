format: 1
id: v-zb5s5737m3
language: en
epoch: 0
salt: s-hmzrn4wqt9-7wfg30h9gz
