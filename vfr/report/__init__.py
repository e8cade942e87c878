"""Results as tables, subtitles, pages and annotated video. Nothing here looks for a face."""
