---A2M and A3M: FASTA in which lower case and dots are insertions, which are not columns.
return require("sgbl.sequences.files").like_fasta({ "%.a2m$", "%.a3m$" }, true)
