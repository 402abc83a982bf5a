local scratch = require("fuzz.scratch")

return require("fuzz.reader")({
  format = "fasta",
  options = {
    alphabet = { "protein", "dna", "rna", "AB" },
    format = { "a2m" },
    unknown = { "drop", "error" },
  },
  samples = function()
    return { ">one\nACGT-\n>two words\nAC\nNT.\n", "; note\n>p\nMKvLX*\n>\nMK.L-?\n" }
  end,
  words = { "\r\n", "\xef\xbb\xbf", "\n>", "ACGU", "WYFH" },
  again = function(codes, options)
    local alphabet = table.concat(codes:levels(1))
    return scratch.reloaded("again.fasta", codes, { alphabet = options.alphabet or alphabet })
  end,
})
