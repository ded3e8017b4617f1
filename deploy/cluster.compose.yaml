# kuhcrawl on a cluster: two MongoDB shards, Redis under Sentinel, three OpenSearch nodes and two scrapyd nodes.
#
# This file could not be run where it was written, so even its image tags are unconfirmed. The same layout is tested as
# plain processes by `python -m benchmarks.cluster`. It is a trial for one machine: the servers have no logins, and only
# the search site has a port outside Compose's network. docs/operating.md has the commands.
name: kuhcrawl-cluster

x-server: &server
  restart: unless-stopped
  logging:
    driver: local
    options: {max-size: 20m, max-file: "2"}

x-kuhcrawl: &kuhcrawl
  <<: *server
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args: {PACKAGES: ".[browser,opensearch,rerank,spam] scrapyd setuptools<81"}
  init: true
  security_opt: ["seccomp=./seccomp.json", "no-new-privileges=true"]  # The profile lets Chromium start its sandbox.
  environment:
    KUHCRAWL_MONGO_URI: mongodb://router:27017/
    KUHCRAWL_REDIS_URL: redis+sentinel://sentinel1,sentinel2,sentinel3/kuhcrawl
    KUHCRAWL_OPENSEARCH_URL: http://search1:9200,http://search2:9200,http://search3:9200
    KUHCRAWL_OPENSEARCH_SHARDS: "3"
    KUHCRAWL_OPENSEARCH_REPLICAS: "1"
    KUHCRAWL_SCRAPYD_NODES: http://scrapyd1:6800,http://scrapyd2:6800
    KUHCRAWL_LOG_JSON: "1"
    SCRAPYD_BIND_ADDRESS: 0.0.0.0

x-scrapyd: &scrapyd
  <<: *kuhcrawl
  # The image holds the project, so nothing is deployed: scrapyd finds it through scrapy.cfg.
  entrypoint: ["sh", "-c", "printf '[settings]\\nkuhcrawl = kuhcrawl.settings\\n' > scrapy.cfg && exec scrapyd --pidfile="]
  healthcheck: {disable: true}

x-mongo: &mongo
  <<: *server
  image: mongo:8.0
  environment:
    GLIBC_TUNABLES: glibc.pthread.rseq=1  # As in compose.yaml.

x-first-shard: &first-shard
  <<: *mongo
  command: ["mongod", "--quiet", "--shardsvr", "--replSet", "first", "--port", "27017", "--wiredTigerCacheSizeGB", "1"]

# Redis saves nothing. A server that comes back asks the Sentinels who the master is. They know each server by a fixed
# address: a stopped container's name no longer resolves, and looking it up would stall the failover.
x-redis: &redis
  <<: *server
  image: redis:8
  command:
    - sh
    - -c
    - |
      master=$$(redis-cli --raw -h sentinel1 -p 26379 sentinel get-master-addr-by-name kuhcrawl | head -n 1)
      set -- --save '' --min-replicas-to-write 1 --min-replicas-max-lag 5
      [ "$${master:=172.30.7.11}" = "$$(hostname -i)" ] || set -- "$$@" --replicaof "$$master" 6379
      exec docker-entrypoint.sh redis-server "$$@"

x-sentinel: &sentinel
  <<: *server
  image: redis:8
  depends_on: [redis1, redis2, redis3]
  command:
    - sh
    - -c
    - |
      [ -f sentinel.conf ] || printf '%s\n' 'sentinel monitor kuhcrawl 172.30.7.11 6379 2' \
        'sentinel down-after-milliseconds kuhcrawl 5000' > sentinel.conf
      exec redis-server sentinel.conf --sentinel

x-search: &search
  <<: *server
  image: opensearchproject/opensearch:3.5.0
  ulimits:
    nofile: {soft: 65536, hard: 65536}
  environment:
    cluster.name: kuhcrawl
    discovery.seed_hosts: search1,search2,search3
    cluster.initial_cluster_manager_nodes: search1,search2,search3
    DISABLE_INSTALL_DEMO_CONFIG: "true"
    DISABLE_SECURITY_PLUGIN: "true"
    OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g

services:
  kuhcrawl:
    <<: *kuhcrawl
    stop_grace_period: 45s
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["home:/data"]
    depends_on:
      join: {condition: service_completed_successfully}

  scrapyd1: *scrapyd
  scrapyd2: *scrapyd

  config:
    <<: *mongo
    command: ["mongod", "--quiet", "--configsvr", "--replSet", "config", "--port", "27017"]
    volumes: ["config:/data/configdb"]
  first1: {<<: *first-shard, volumes: ["first1:/data/db"]}
  first2: {<<: *first-shard, volumes: ["first2:/data/db"]}
  first3: {<<: *first-shard, volumes: ["first3:/data/db"]}
  second:
    <<: *mongo
    command: ["mongod", "--quiet", "--shardsvr", "--replSet", "second", "--port", "27017", "--wiredTigerCacheSizeGB", "1"]
    volumes: ["second:/data/db"]
  router:
    <<: *mongo
    command: ["mongos", "--quiet", "--configdb", "config/config:27017", "--bind_ip_all"]

  # Forms the replica sets and adds them as shards. It is safe to repeat, and is repeated until all servers answer.
  join:
    image: mongo:8.0
    restart: on-failure
    volumes: ["./mongosh.conf:/etc/mongosh.conf:ro"]
    depends_on: [config, first1, first2, first3, second, router]
    command:
      - mongosh
      - --nodb
      - --quiet
      - --eval
      - |
        const sets = {config: ["config"], first: ["first1", "first2", "first3"], second: ["second"]};
        for (const [name, hosts] of Object.entries(sets)) {
          const admin = connect("mongodb://" + hosts[0] + ":27017/admin?directConnection=true");
          const members = hosts.map((host, number) => ({_id: number, host: host + ":27017"}));
          if (!admin.hello().setName) admin.runCommand({replSetInitiate: {_id: name, members: members}});
        }
        const router = connect("mongodb://router:27017/admin");
        for (const name of ["first", "second"]) router.runCommand({addShard: name + "/" + sets[name][0] + ":27017"});

  redis1: {<<: *redis, networks: {default: {ipv4_address: 172.30.7.11}}}
  redis2: {<<: *redis, networks: {default: {ipv4_address: 172.30.7.12}}}
  redis3: {<<: *redis, networks: {default: {ipv4_address: 172.30.7.13}}}
  sentinel1: *sentinel
  sentinel2: *sentinel
  sentinel3: *sentinel

  search1: {<<: *search, hostname: search1, volumes: ["search1:/usr/share/opensearch/data"]}
  search2: {<<: *search, hostname: search2, volumes: ["search2:/usr/share/opensearch/data"]}
  search3: {<<: *search, hostname: search3, volumes: ["search3:/usr/share/opensearch/data"]}

networks:
  default:
    ipam:
      config: [{subnet: 172.30.7.0/24, ip_range: 172.30.7.128/25}]  # The fixed addresses lie outside the range.

volumes:
  home:
  config:
  first1:
  first2:
  first3:
  second:
  search1:
  search2:
  search3:
