"""The words for the codes in the log. The console translates them, and `kuhcrawl log` prints them as they are."""

ACTIONS = {
    "user_set": "Login saved",
    "user_removed": "Login removed",
    "token_added": "Token created",
    "token_revoked": "Token revoked",
    "undone": "Change undone",
    "unchanged": "Nothing had to be changed",
    # Crawls
    "paused": "Crawling paused",
    "resumed": "Crawling resumed",
    "drill_started": "Crawl started",
    # Feeds
    "feed_added": "Feed added",
    "feed_removed": "Feed removed; its posts stay in the results",
    "feeds_imported": "Feeds imported",
    # Partners and topics
    "source_added": "Partner added",
    "source_removed": "Partner removed",
    "source_changed": "Agreement saved",
    "source_approved": "Partner approved",
    "source_demoted": "Partner ranked lower",
    "source_raised": "Partner ranked normally again",
    "delivery_waiting": "File received for review",
    "delivery_unchanged": "File brought nothing new",
    "delivery_unchanged_errors": "File brought nothing new, and has rows with errors",
    "delivery_waiting_displacing": "File received for review, and the one that was waiting discarded",
    "delivery_unchanged_displacing": "File brought nothing new, and the one that was waiting is discarded",
    "delivery_recalled": "Discarded delivery waits again",
    "delivery_published": "Delivery published",
    "delivery_held": "Damaged delivery held back",
    "delivery_rejected": "Delivery discarded",
    "delivery_restored": "Former delivery restored",
    "table_removed": "Table removed",
    "topic_saved": "Topic saved",
    "synonyms_added": "Words with the same meaning added",
    "synonyms_removed": "Words with the same meaning removed",
    "topics_imported": "Topics imported",
    # Sites and spam
    "site_added": "Site approved and added",
    "site_removed": "Site removed",
    "coverage_changed": "Site's settings saved",
    "coverage_refreshed": "Round asked for",
    "coverage_stopped": "Site no longer kept fresh",
    "site_approved": "Site approved",
    "site_unapproved": "Approval withdrawn",
    "site_dismissed": "Suggestion dismissed",
    "site_blocked": "Site blocked",
    "site_unblocked": "Site unblocked",
    "site_changed": "Site rules saved",
    "spam_marked": "Marked as spam",
    "spam_marked_but_listed": "Marked as spam, but what partners list there stays in the results",
    "spam_cleared": "Marked as not spam",
    "spam_forgotten": "Spam verdict withdrawn",
    # Results and children
    "result_hidden": "Hidden from the results",
    "result_unhidden": "No longer hidden",
    "result_still_hidden": "No longer hidden by itself, but still with its path or its site",
    "result_edited": "Result corrected",
    "result_edited_picture": "Result corrected; the next crawl fetches its picture",
    "result_raised": "Ranked higher",
    "result_lowered": "Ranked lower",
    "result_normal": "Ranked normally again",
    "result_pinned": "Pinned",
    "result_unpinned": "Pin removed",
    "child_allowed": "Called suitable for children",
    "child_held": "Called unsuitable for children",
    "child_forgotten": "Verdict on suitability withdrawn",
    "word_list_imported": "Word list saved",
    "helpline_saved": "Helpline saved",
    "helpline_removed": "Helpline removed",
    "distress_saved": "Phrases of distress saved",
    "distress_reset": "Shipped phrases of distress restored",
    "word_list_removed": "Word list removed",
    # Searches
    "word_barred": "Word barred",
    "word_unbarred": "Word allowed again",
    "miss_forgotten": "Search ticked off",
}

FIELDS = {
    # Listings and results
    "title": "Title",
    "url": "Address",
    "description": "Description",
    "keywords": "Keywords",
    "exclusions": "Excluded words",
    "topics": "Topics",
    "value": "Value",
    "date": "Date",
    "language": "Language",
    "country": "Country",
    "audience": "Age",
    "age": "Minimum age",
    "picture": "Picture",
    "boost": "Factor",
    "covered": "Stored results that this concerns",
    "queries": "Searches",
    "notice": "Notice",
    "twin": "Another page with the same text takes its place",
    "words": "Words",
    "skipped_lines": "Lines that could not be read",
    # Partners
    "sites": "The partner's own sites",
    "displaced": "Discarded",
    "max_value": "Highest value",
    "auto_publish": "Publish its deliveries without review",
    "added": "Added",
    "removed": "Removed",
    # Feeds
    "known": "Already there",
    "skipped": "Unusable addresses",
    # Sites
    "takes_in": "It takes in",
    "unblocked": "Exception from a wider block",
    "collection": "Collection",
    "every": "Time between two rounds",
    "public": "Shown to everybody",
    "threshold": "At most this many pages",
    "delay": "Seconds between requests",
    "include": "Fetch only addresses that contain",
    "exclude": "Never fetch or show addresses that contain",
    "aliases": "Other names of the same site",
    "preference": "Preference when discovering",
    "login": "Login for the site",
    "render": "Read in a browser",
}

# What a confirmation adds. `moderation.caveats` says when.
CAVEATS = {
    "paused": "Crawling is paused, so nothing is fetched until it is resumed.",
    "nothing_stored": (
        "No result has this address, so nothing changes now. Check its spelling. The decision holds for what is "
        "crawled later."
    ),
    "adult_age": "With this minimum age, the page is held back from children.",
    "still_out": "The page is still kept out of the results, for another reason. Check the page to see why.",
    "labelled": (
        "Pages that stay held back, since their publisher labels them for adults: %(count)s (%(names)s). Only a "
        "verdict on the page itself overrules a label."
    ),
    "held": "Pages that stay held back, each for a reason of its own: %(count)s (%(names)s).",
    "other_rule": "Results for which another decision of the editors still holds: %(count)s (%(names)s).",
    "not_spam": (
        "Results that stay, since they come from a partner or a feed, or were called not spam: %(count)s (%(names)s)."
        " Hide the site to take them out."
    ),
    "unchecked_link": (
        "This page was never fetched, so nobody has checked its address. Open the link once to see that it works."
    ),
    "twin": "Another page has the same text, and is shown in its place. Check the search for it.",
    "exceptions": "These parts keep what was decided for them: %(names)s.",
    "blocked": "Still blocked, and so neither fetched nor shown: %(names)s.",
    "unapproved": "Not approved, and so still not shown: %(names)s.",
}

# By the kind of a scope.
SCOPES = {
    "site": "the whole site, with all its hosts",
    "platform": "the whole platform, with all blogs and profiles on it",
    "hosts": "this host and the hosts under it",
    "host": "this host, with or without www, and no other",
    "folder": "this folder and all below it",
}
