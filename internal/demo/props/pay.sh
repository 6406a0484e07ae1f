# A side effect that must not be repeated, then a long wait to be killed in.
echo "paid invoice $1" >> ledger.txt
echo $$ > pay.pid
exec sleep 300
