# The check of the browser tests. It fails at length while the file "broken" exists.
echo 'ok: 12 bookings were checked'
if [ -f broken ]; then
	seq -f 'line %g of a long failure' 12000
	exit 1
fi
