---Stockholm. The last patterns are for Pfam's downloads, such as PF00397.alignment.full.
local patterns = {
  "%.sto$",
  "%.stk$",
  "%.sth$",
  "%.stockholm$",
  "%.alignment%.%w+$",
  "%.seed$",
  "%.full$",
  "^pf%d+_%a+%.txt$",
}

return require("sgbl.sequences.files").readable(patterns, require("sgbl.sequences.stockholm"))
