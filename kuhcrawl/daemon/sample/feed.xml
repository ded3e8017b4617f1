<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="{{ site.language }}">
  <id>{{ address }}/</id>
  <title>{{ site.name }}</title>
  <link href="{{ address }}/"/>
  <updated>{{ started.isoformat() }}</updated>
  {% for page in site.pages %}
  <entry>
    <id>{{ address }}/{{ page.path }}</id>
    <title>{{ page.title }}</title>
    <link href="{{ address }}/{{ page.path }}"/>
    <updated>{{ (started - day * page.get("days_ago", 3 * loop.index)).isoformat() }}</updated>
    <author><name>{{ site.name }}</name></author>
    <summary>{{ page.text }}</summary>
    {% for tag in page.tags %}<category term="{{ tag }}"/>{% endfor %}
  </entry>
  {% endfor %}
</feed>
