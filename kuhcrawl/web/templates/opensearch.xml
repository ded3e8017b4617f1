<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ config.site_name[:16] }}</ShortName>
  <Description>{{ _("Search with %(name)s", name=config.site_name) }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image>{{ base }}/logo</Image>
  <Url type="text/html" template="{{ base }}/search?q={searchTerms}"/>
  <Url type="application/atom+xml" template="{{ base }}/search.atom?q={searchTerms}&amp;page={startPage?}"/>
  <Url type="application/x-suggestions+json" rel="suggestions" template="{{ base }}/api/suggest?q={searchTerms}"/>
</OpenSearchDescription>
