---Help, read from the doc comments of the compiled-in modules when it is first asked for.
local check = require("sgbl.check")

---@class sgbl
local sgbl = {}

---Prints the help for a function, a module, an object or a name. With no argument it lists what
---there is. At the prompt it is the global `help`, and `?name` is short for `help("name")`.
---```lua
---sgbl.help(sgbl.threads)
---sgbl.help("clock")
---```
---@param subject? any a value, or a name such as "optim.ssd" or "Rbm:fit"
function sgbl.help(subject)
  if subject == nil then
    print(require("sgbl.help.text").overview())
  else
    print(require("sgbl.help.lookup").describe(subject))
  end
end

---Prints the functions whose name, description or options have all the given words, in any case.
---At the prompt it is the global `apropos`, and `??word` is short for `apropos("word")`.
---```lua
---sgbl.apropos("threads")
---```
---@param words string separated by spaces
function sgbl.apropos(words)
  check.argument("sgbl.apropos", "words", words, check.string)
  print(require("sgbl.help.search")(words))
end

return sgbl
