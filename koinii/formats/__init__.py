"""Files in and out: transcripts, knowledge files, argument maps, archives, RDF and CSV."""
