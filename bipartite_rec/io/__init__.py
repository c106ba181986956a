"""Reading graphs from files and tables, and writing tables and graphs to files.

A file is read in stages. `source` gets its bytes, `tables` splits those into cells and finds the header,
`columns` decides what each column is for, `values` and `times` convert the cells, and `links` builds the
graph. `reader` is the entry point, and `formats` has the readers of files that are not plain tables.

`frames` takes a pandas table through the last three stages, `item_titles` adds a catalog's titles, and
`personal_lists` reads one person's list. `writers` writes, with `formula_escapes` and `xml_values`.
"""
