<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">
  <id>{{ base }}{{ link("/search.atom", **chosen) }}</id>
  <title>{{ chosen.q or chosen.topic or _("Search") }} – {{ config.site_name }}</title>
  <updated>{{ now() | iso }}</updated>
  <author><name>{{ config.site_name }}</name></author>
  <link rel="self" href="{{ base }}{{ link('/search.atom', **chosen) }}"/>
  <link rel="alternate" type="text/html" href="{{ base }}{{ link('/search', **chosen) }}"/>
  <opensearch:totalResults>{{ answer.total }}</opensearch:totalResults>
  {% for hit in answer.hits %}
  <entry>
    <id>{{ hit.url }}</id>
    <title>{{ hit.title }}</title>
    <link href="{{ hit.url | href }}"/>
    {# Atom demands a date. One that moved would make the entry new in a reader each time. #}
    <updated>{{ hit.date | iso if hit.date else "1970-01-01T00:00:00Z" }}</updated>
    {% if hit.author %}<author><name>{{ hit.author }}</name></author>{% endif %}
    <summary>{{ hit.snippet }}</summary>
    {% for topic in hit.topics %}<category term="{{ topic }}"/>{% endfor %}
  </entry>
  {% endfor %}
</feed>
