"""Every output: tables, subtitles, annotated video and pages."""
