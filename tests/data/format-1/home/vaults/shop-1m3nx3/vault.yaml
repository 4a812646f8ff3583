format: 1
id: v-0n1jrdxgzf
language: en
epoch: 1
salt: s-909875f1d44131bef74c
