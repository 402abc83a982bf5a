---What protein.lua writes and prints about a model of a family of sequences.
local Report = require("lib.report")
local inputs = require("lib.inputs")
local outputs = require("lib.outputs")

local sequences = sgbl.sequences

local family_outputs = {}

---@type ReportFile[]
family_outputs.FILES = {
  { "_contacts.csv", "Contacts" },
  { "_logos.png", "Logos" },
  { "_mutations.csv", "Mutations" },
  { "_mutations.png", "Mutations" },
  { "_samples.fasta", "New sequences" },
  { "_applied_mutations.csv", "Mutations", is_applied = true },
  { "_applied_mutations.png", "Mutations", is_applied = true },
  { "_applied_samples.fasta", "New sequences", is_applied = true },
}

---A lone dash would be taken for a formula by a spreadsheet.
local WORDS = { ["-"] = "gap" }

local PAIRS_PRINTED, UNITS_DRAWN = 10, 8
local INCHES_A_SITE, LEAST_HEIGHT, MOST_HEIGHT = 0.21, 3, 24

---@class FamilyRequest
---@field reference sgbl.Array the sequence whose mutations are scored
---@field name string of that sequence
---@field sampling sgbl.RbmSampleOptions

---A whole header wins over its first word, and that over a number.
---@param family sgbl.Array
---@param text string
---@return integer
local function find_sequence(family, text)
  for _, pattern in ipairs({ ".*", "^%S*" }) do
    for row, name in ipairs(family.row_names or {}) do
      if name:match(pattern) == text then
        return row
      end
    end
  end
  local row = inputs.column(text)
  if type(row) == "string" or row < 1 or row > family.rows then
    inputs.refuse(
      '--reference: none of the %d sequences has the name or number "%s"',
      family.rows,
      text
    )
  end
  return row --[[@as integer]]
end

---Checks the flags against the family and the model, before any long work.
---@param options table
---@param family sgbl.Array
---@param rbm sgbl.Rbm
---@return FamilyRequest
function family_outputs.request(options, family, rbm)
  local row, hold = find_sequence(family, options.reference), options.hold and {}
  for _, held in ipairs(options.hold or {}) do
    if hold[held[1]] then
      inputs.refuse("--hold: unit %d is given twice", held[1])
    end
    hold[held[1]] = held[2]
  end
  local is_sound, problem = pcall(rbm.sample, rbm, { count = 0, hold = hold, seed = options.seed })
  if not is_sound then
    inputs.refuse_error(problem)
  end

  local sampling = { count = options.count, hold = hold, seed = options.seed }
  if options.gibbs_steps and options.count > 0 then
    local rows =
      sgbl.rng({ options.seed, "starts" }):categorical(sequences.weights(family), options.count)
    sampling.gibbs_steps, sampling.init =
      options.gibbs_steps, family:take(rows --[[@as sgbl.Array]])
  end
  local name = family.row_names and family.row_names[row] or "sequence " .. row
  return { reference = family[row], name = name, sampling = sampling }
end

---@param family sgbl.Array
---@return table part for `Report:save_rows`
local function name_column(family)
  local levels, code_of, codes = {}, {}, sgbl.zeros(family.rows)
  for row = 1, family.rows do
    local name = family.row_names and family.row_names[row] or ""
    name = name == "" and "sequence_" .. row or name
    if not code_of[name] then
      levels[#levels + 1], code_of[name] = name, #levels + 1
    end
    codes[row] = code_of[name]
  end
  return { "name", codes, levels = levels }
end

---@param report Report
---@param stored { model: sgbl.Rbm, log_z: number? }
---@param family sgbl.Array
---@param weights? sgbl.Array
function family_outputs.rows(report, stored, family, weights)
  local scores = sequences.score(stored.model, family, { log_z = stored.log_z })
  local parts = { { "row", sgbl.range(family.rows) }, name_column(family) }
  parts[#parts + 1] = weights and { "weight", weights }
  table.insert(parts, { stored.log_z and "log_likelihood" or "score", scores })
  table.insert(parts, { "feature", stored.model:transform(family) })
  report:save_rows(parts)
end

---@param report Report
---@param rbm sgbl.Rbm
---@param family sgbl.Array
---@param weights sgbl.Array
function family_outputs.contacts(report, rbm, family, weights)
  local scores = sequences.contacts(rbm, family, { row_weights = weights })
  sgbl.save(outputs.stage("_contacts.csv"), sequences.top_pairs(scores, { separation = 1 }))
  local top, lines = sequences.top_pairs(scores, { count = PAIRS_PRINTED }), {}
  for rank = 1, top.rows do
    local one, other, score = table.unpack(top[rank]:totable())
    lines[rank] = { site_1 = math.floor(one), site_2 = math.floor(other), score = score }
  end
  if #lines > 0 then
    print("\nThe likeliest contacts, among sites that are 5 or more apart:")
    Report.print(lines, top.names)
  end
  report:draw(".png", function(file)
    sequences.plot_contacts(scores, { file = file })
  end)
end

---@param report Report
---@param rbm sgbl.Rbm
---@param family sgbl.Array
---@param weights sgbl.Array
function family_outputs.logos(report, rbm, family, weights)
  local features, lines = rbm:transform(family), {}
  report:draw("_logos.png", function(file)
    local chosen = { row_weights = weights, count = UNITS_DRAWN, file = file }
    for index, unit in ipairs(sequences.plot_logos(rbm, family, chosen)) do
      local values = features:column(unit)
      lines[index] = { unit = math.floor(unit), median = values:median() }
      lines[index].low, lines[index].high = values:quantile(0.02), values:quantile(0.98)
    end
  end)
  if #lines > 0 then
    print("\nThe units of the logos, and their values from 2% to 98% of the family, for --hold:")
    Report.print(lines, { "unit", "low", "median", "high" })
  end
end

---@param report Report
---@param rbm sgbl.Rbm
---@param request FamilyRequest
function family_outputs.mutations(report, rbm, request)
  local changes, lines = sequences.mutations(rbm, request.reference), {}
  local letters = changes.names
  for site, label in ipairs(changes.row_names) do
    local own = label:sub(1, 1)
    for code, letter in ipairs(letters) do
      local line = {
        site = site,
        from = WORDS[own] or own,
        to = WORDS[letter] or letter,
        score = changes:get(site, code),
      }
      line.mutation = label .. letter
      lines[#lines + 1] = letter ~= own and line or nil
    end
  end
  local stem = report.is_applying and "_applied_mutations" or "_mutations"
  sgbl.save(
    outputs.stage(stem .. ".csv"),
    lines,
    { columns = { "mutation", "site", "from", "to", "score" } }
  )
  report:draw(stem .. ".png", function(file)
    sgbl.plot.heatmap(changes, {
      title = "Mutations of " .. inputs.printable(request.name):match("^%S*"):sub(1, 80),
      colormap = "diverging",
      color_label = "change in log probability",
      size = {
        7,
        math.min(math.max(1.2 + INCHES_A_SITE * changes.rows, LEAST_HEIGHT), MOST_HEIGHT),
      },
      file = file,
    })
  end)
end

---@param report Report
---@param rbm sgbl.Rbm
---@param request FamilyRequest
function family_outputs.samples(report, rbm, request)
  if request.sampling.count == 0 then
    return
  end
  local is_drawn, result = pcall(rbm.sample, rbm, request.sampling)
  local info = not is_drawn and sgbl.error_info(result)
  if is_drawn then
    local ending = report.is_applying and "_applied_samples.fasta" or "_samples.fasta"
    sgbl.save(outputs.stage(ending), result)
  elseif report.is_applying or not info or info.kind == "interrupted" then
    inputs.refuse_error(result)
  else
    -- The fit is worth more than its samples.
    inputs.note("warning: there are no new sequences: %s", info.cause)
  end
end

return family_outputs
