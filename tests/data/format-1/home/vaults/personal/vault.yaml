format: 1
id: v-y6c3nc4x65
language: en
epoch: 0
salt: s-xvmz7267v0-e4b2efzvyq
