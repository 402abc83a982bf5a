---Tables parted by commas, or by the semicolons or tabs that spreadsheets put in such files.
return require("sgbl.files.tables").format({ patterns = { "%.csv$" }, delimiters = ",;\t" })
