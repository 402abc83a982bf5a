-- What follows ? or ?? at the prompt. The doc comments themselves come only from sgbl's own source.
local complete = require("sgbl.prompt.complete")
local lookup = require("sgbl.help.lookup")
local oracle = require("fuzz.oracle")
local search = require("sgbl.help.search")
local Session = require("sgbl.prompt.session")

local target = { words = { "sgbl.", "Rbm:", "optim", "%a", "[" }, longest_input = 200 }

function target.seeds()
  return { "?Rbm:fit", "? optim.adma(", "??step size" }
end

function target.run(line)
  complete(line)
  local action, argument = Session.new({}):command_in(line)
  if action == sgbl.apropos then
    oracle.attempt(nil, search, argument)
  elseif action == sgbl.help and argument then
    oracle.attempt(nil, lookup.describe, argument)
  end
end

return target
