return require("fuzz.reader")({
  format = "stockholm",
  options = { alphabet = { "protein", "rna" }, unknown = { "drop", "error" } },
  samples = function()
    return {
      "# STOCKHOLM 1.0\n#=GF ID two\none MK.D-\ntwo MRkDL\n#=GR two SS HH.EE\n\none V\ntwo I\n//\n",
      "# STOCKHOLM 1.0\na AC-U~\nb ACGU_\n#=GC RF xx.xx\n//\n",
    }
  end,
  words = { "\r\n", "\n\n", "//\n", "#=GC RF ", "..." },
})
