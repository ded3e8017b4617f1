{% from "words.html" import chosen_filter with context %}
<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">
  <id>{{ base }}{{ link(page ~ ".atom", **chosen) }}</id>
  {% set comma = joiner(", ") %}
  <title>
    {%- if page == "/latest" %}{{ comma() }}{{ _("Latest posts") }}{% elif not chosen.q and not in_force %}{{ _("All results") }}{% endif %}
    {%- if linked_address %}{{ comma() }}{{ _("Links to %(address)s", address=linked_address | readable) }}
    {%- elif chosen.q %}{{ comma() }}{{ _("“%(query)s”", query=chosen.q) }}{% endif %}
    {%- for name, value in in_force %}{{ comma() }}{{ chosen_filter(name, value) }}{% endfor %} – {{ config.site_name -}}
  </title>
  <updated>{{ now() | iso }}</updated>
  <author><name>{{ config.site_name }}</name></author>
  <link rel="self" href="{{ base }}{{ link(page ~ '.atom', **chosen) }}"/>
  <link rel="alternate" type="text/html" href="{{ base }}{{ link(page, **(dict(chosen, exact=1, sort=chosen.sort or 'date') if page == '/search' else chosen)) }}"/>
  <opensearch:totalResults>{{ answer.total }}</opensearch:totalResults>
  {% for hit in answer.hits %}
  <entry>
    <id>{{ hit.url }}</id>
    <title>{{ hit.title }}</title>
    <link href="{{ hit.url | href }}"/>
    <updated>{{ (hit.date or hit.first_seen or now()) | iso }}</updated>
    {% if hit.author %}<author><name>{{ hit.author }}</name></author>{% endif %}
    <summary>{{ hit.snippet }}</summary>
    {% for topic in hit.topics %}<category term="{{ topic }}"/>{% endfor %}
  </entry>
  {% endfor %}
</feed>
