format: 1
id: v-hp9cxnh18t
language: en
epoch: 0
salt: s-zxt0xqbh7r-n5gkw5rx3w
