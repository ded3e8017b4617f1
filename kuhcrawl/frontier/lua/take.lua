-- A turn outside any queue. a.server, a.worker, a.lease_ms. Returns 0, or the milliseconds until it is worth asking again.
local again = take(a.server, a.worker, true, a.lease_ms)
return again and again - now or 0
