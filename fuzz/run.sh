#!/usr/bin/env bash
# Fuzzes for so many seconds, from a few seeds. The corpus and any failing input stay in target/fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."
corpus=target/fuzz/corpus
mkdir -p $corpus

seed() { printf "$2" >"$corpus/$1"; }
seed filter '=score > 0.9 and not (verdict = clear or "fee_rate" <= 1e3 || id ~ 12)'
seed accounts 'transfers.csv\nfrom,to,amount,date,status\na,b,"$1,250.50",2024-03-25 14:05+02:00,ok\nb,a,12 EUR,25 Mar 2024,failed\n\flabels.csv\nid,label\na,1\nb,0\n'
seed transfers 'transfers.csv\nTitle\nid;sender;receiver;amount;currency;timestamp;kind;isFraud\n1;a;b;1.250,5;EUR;1711375500;x;0\n2;b;c;(3);USD;1711375600;x;1\n'
seed tables 'nodes.csv\nid,label,step,age,town\n7.0,1,1,30%%,x\n8.0,,2,NA,x\n\fedges.csv\nsrc,dst,weight\n7,8,2\n8,7,1\n\fedges_more.csv\nsrc,dst\n7,8\n'
seed elliptic 'txs_features.csv\n11,1,0.5,-1\n22,2,1.5,2\n\ftxs_classes.csv\ntxId,class\n11,1\n22,3\n\ftxs_edgelist.csv\ntxId1,txId2\n11,22\n'
for file in tests/fixtures/readers/*.mat; do
  cat <(echo graph.mat) "$file" >"$corpus/$(basename "$file")"
done

RUSTC_WORKSPACE_WRAPPER="$PWD/fuzz/instrument.sh" RAYON_NUM_THREADS=1 \
  cargo run --release --locked --features fuzz --example fuzz -- \
  -max_total_time="$1" -max_len=2048 -timeout=10 -artifact_prefix=target/fuzz/ $corpus
