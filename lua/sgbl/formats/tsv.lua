---Tables parted by tabs.
return require("sgbl.files.tables").format({ patterns = { "%.tsv$", "%.tab$" }, delimiters = "\t" })
