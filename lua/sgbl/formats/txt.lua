---Tables parted by white space, with comments. Spreadsheets also export their tables as ".txt".
return require("sgbl.files.tables").format({
  patterns = { "%.txt$" },
  delimiters = " \t,;",
  comment = "#",
})
