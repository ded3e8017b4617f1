"""The words under which refusals and errors are counted, and what each means."""

REASONS = {
    # Links
    "too_long": "the address is longer than 2,048 characters",
    "file_type": "the address names a file that is neither a web page nor a document that can be read",
    "action": "the address is a login, a reply form or another action",
    "feed": "it is a feed, which the feeds spider reads",
    "path_trap": "the site keeps making up longer addresses for the same page",
    "calendar_trap": "it is one more step in an endless calendar",
    "repeating_trap": "it is one more in a series of pages that are all the same",
    "not_a_profile": "on a social platform only a profile's home and feed are fetched",
    "dated": "the address has a year in its path, and the run skips those",
    "offsite": "it is on another site than the seeds",
    "epochs": "it is further from the seeds than the run goes",
    "threshold": "its site has had as many pages as the threshold allows",
    "out_of_scope": "its top-level domain is outside the crawl's scope",
    "too_deep": "sitemap indexes are nested more than five deep",
    "excluded": "an include or exclude pattern rules it out",
    # Before a request
    "blocked": "its site is blocked",
    "stopped": "its coverage is stopped",
    "own_site": "it is on this search engine's own site",
    "private_address": "it is on a private address; KUHCRAWL_ALLOW_PRIVATE=1 allows those",
    "unknown_host": "the host name has no address; check its spelling",
    "robots": "the site's robots.txt forbids it",
    "robots_unavailable": "the site's robots.txt answers with an error, which closes the site for now; try later",
    "server_waiting": "its server has asked for a longer rest than a run waits; try later",
    "server_failing": "its server keeps failing; try later",
    "crawl_delay": "its robots.txt asks for more than a day between requests, so the host is left alone",
    "set_aside": "workers kept dying while they had it",
    "not_http": "only http and https addresses are fetched",
    "own_proxy": "a request cannot name a proxy of its own; set http_proxy and https_proxy",
    "bad_seed": "an entry among the start URLs in Redis cannot be used; the log says why",
    # Answers
    "dropped": "a pipeline or the spider has dropped it",
    "pipeline_error": "a pipeline raised an error; the log says where",
    "spider_error": "the spider raised an error; the log says where",
    "connection": "the server does not answer; check the address and that it is running",
    "timeout": "the server took longer than KUHCRAWL_TIMEOUT_SECONDS",
    "certificate": "the server's certificate cannot be verified",
    "too_large": "the answer is larger than KUHCRAWL_MAX_BODY_BYTES",
    "bad_encoding": "the answer's compression is damaged",
    "bad_http": "the answer is not valid HTTP, or has more than 500 headers",
    "too_many_redirects": "it redirects more often than KUHCRAWL_MAX_REDIRECTS allows",
    "empty": "the answer is empty",
    "bad_redirect": "it redirects to something that is not a web address",
    "redirect_elsewhere": "it redirects to a page that the run does not fetch",
    "redirect_known": "it redirects in a circle, or to a page that the run already has",
    "not_html": "the answer is neither a web page nor a document that can be read",
    "large_sitemap": "the sitemap has more than 64 MB or a million URLs",
    "large_delivery": "the partner's file has more than 64 MB",
    "large_feed": "the feed has more than 250,000 elements",
    "not_a_sitemap": "the answer is neither a sitemap nor a page of links",
    "unreadable": "the page could not be read",
    "encrypted": "the document needs a password",
    "broken_document": "the document is damaged or incomplete",
    "scanned": "the document has no text; it is probably scanned, and text in pictures is not read",
    "document_too_large": "the document unpacks to more than 256 MB, or needs more than 2 GB of memory",
    "document_too_slow": "reading the document took longer than 30 seconds",
    "reader_crashed": "the program that reads such documents crashed on it",
    "not_stored": "the page could not be stored; the log says why",
    "removed": "its coverage was removed",
    "moved": "it has moved for good to another address",
    "redirected": "it redirects to another address",
    "same_text": "it shows a much poorer text, or the same new text as much of its site",
    "unavailable_after": "the date has passed after which it asks not to be shown",
    # What a site shows in place of a page
    "bot_check": "it shows a bot check, which kuhcrawl does not try to pass",
    "consent_page": "it shows only a request for consent, which kuhcrawl does not give",
    "login_page": "it shows only a login form",
    "maintenance": "it says that the site is out of service",
    "soft_404": "it says that the page was not found, although its status is 200",
    "parked_domain": "it says that the domain is parked or for sale",
    "needs_rendering": "it is empty without JavaScript; crawl with `-a render=1`, or `kuhcrawl site set SITE --render`",
    # Records of a web archive
    "damaged": "the record is cut off or garbled",
    "older": "a later capture or visit of its page is known",
    "not_a_page": "it is a picture, a script, an error or a temporary redirect",
    # Rendering
    "no_browser": "its site is to be rendered, and the worker has no browser; the log says what is missing",
    "render_timeout": "its scripts ran for more than 20 seconds, or it was not complete after 10 minutes",
    "render_crashed": "it has crashed the browser twice",
    "render_incomplete": "its server failed to deliver its scripts or their data; try later",
    "render_forbidden": "the site's robots.txt forbids the scripts or the data that it needs",
    "foreign_login": "another site asked for it, and may not use the login that is kept for its host",
}
# The page is still behind these.
BARRIERS = frozenset(("bot_check", "consent_page", "login_page", "maintenance", "needs_rendering"))
WALLS = BARRIERS | {"soft_404", "parked_domain"}


def describe(reason: str) -> str:
    if reason.startswith("http_"):
        return f"the server answered with status {reason.removeprefix('http_')}"
    return REASONS.get(reason, reason.replace("_", " "))
