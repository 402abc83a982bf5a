---Aligned FASTA. Case does not matter, and a dot is a gap.
local patterns = { "%.fasta$", "%.fa$", "%.fas$", "%.fsa$", "%.faa$", "%.fna$", "%.afa$", "%.mfa$" }

return require("sgbl.sequences.files").like_fasta(patterns, false)
