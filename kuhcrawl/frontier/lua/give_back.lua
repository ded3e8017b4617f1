-- Put a.worker's leased entry a.id back into the queue of a.server, with a.score, to be tried in a.wait_ms.
if redis.call('HGET', run_key('leases'), a.id) == a.worker then
  redis.call('HDEL', run_key('leases'), a.id)
  redis.call('ZADD', run_key('q:' .. a.server), a.score, a.id)
  redis.call('ZADD', run_key('ready'), now + a.wait_ms, a.server)
end
