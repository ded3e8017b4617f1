-- Keep a.worker's leases and its turns on a.servers for a.lease_ms more. After a loss of Redis this claims them anew.
redis.call('SET', a.prefix .. 'worker:' .. a.worker, 1, 'PX', a.lease_ms)
for _, server in ipairs(a.servers) do
  local holder = redis.call('HGET', clock_key(server), 'holder')
  if not holder or holder == a.worker then hold(server, a.lease_ms) end
end
