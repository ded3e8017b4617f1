"""`kuhcrawl up`: keeps workers alive and starts jobs by the timetable."""
