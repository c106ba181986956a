"""Reading graphs from files and tables, and writing tables and graphs to files.

A file is read in stages. `source` gets its bytes, and `tables` splits those into cells and finds the header.
`columns` and `time_columns` decide what each column is for. `links` converts the cells with `values` and
`times`, and leaves out the rows that `missing_ids` and `end_rows` find. `linking` makes links of the rest.
`reader` is the entry point, and `formats` has the readers of files that are not plain tables.

`frames` takes a table in memory through the later stages, and `personal_lists` reads one person's list.
`annotation` and `item_titles` give the nodes attributes, from tables that `node_tables` opens.
`writers` writes, with `formula_escapes`, `xml_values` and `gexf`.
"""
