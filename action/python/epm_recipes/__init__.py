"""Three experiments that run under epm's job contract, and the library that they share."""
