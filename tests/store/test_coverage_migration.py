from kuhcrawl.clock import now
from kuhcrawl.store.migrations import m019_coverages


def test_the_seeds_that_did_not_fit_into_a_runs_record_get_coverages_too(store):
    seeds = [f"http://www.site{n}.example/" for n in range(101)]
    arguments = {"seed": seeds[:100], "threshold": 7}
    run = {"spider": "drill", "state": "finished", "started_at": now(), "arguments": arguments}
    store.db.runs.insert_one(run, bypass_document_validation=True)
    store.db.seed_hosts.insert_one({"_id": "site100.example"})
    page = {"_id": "site100.example/", "url": seeds[100], "site": "site100.example"}
    store.db.pages.insert_one(page, bypass_document_validation=True)

    for _ in range(2):
        m019_coverages.apply(store.db)

    assert sorted(store.db.coverages.distinct("seeds", {"threshold": 7})) == sorted(seeds)
