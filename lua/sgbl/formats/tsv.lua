---Tables parted by tabs, or by commas or semicolons in a file that has the wrong name.
return require("sgbl.files.tables").format({
  patterns = { "%.tsv$", "%.tab$" },
  delimiters = "\t,;",
})
