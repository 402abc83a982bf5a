---Tables parted by commas, or by the semicolons, tabs or bars that some programs put in such files.
return require("sgbl.files.tables").format({ patterns = { "%.csv$" }, delimiters = ",;\t|" })
