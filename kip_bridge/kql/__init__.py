"""KQL: planning and running FIND, and the WHERE blocks that KML and EXPORT share with it."""
