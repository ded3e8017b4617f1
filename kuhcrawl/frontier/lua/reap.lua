-- Drop the entries of a.run whose worker has stopped its heartbeat, and return their ids.
local leases, alive, lost = redis.call('HGETALL', run_key('leases')), {}, {}
for i = 1, #leases, 2 do
  local id, worker = leases[i], leases[i + 1]
  alive[worker] = alive[worker] or redis.call('EXISTS', a.prefix .. 'worker:' .. worker)
  if alive[worker] == 0 then
    redis.call('HDEL', run_key('leases'), id)
    redis.call('HDEL', run_key('entries'), id)
    table.insert(lost, id)
  end
end
return lost
