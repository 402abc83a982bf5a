local sequences = sgbl.sequences

local ALPHABET = "-ACGT"

local function random_rbm(sites, categories)
  local options = { visible = sites, visible_units = "categorical", categories = categories }
  options.hidden, options.seed = 2, 1
  local rbm, rng = sgbl.rbm.new(options), sgbl.rng(1)
  rbm.weights = rng:normal(sites * categories, 2)
  rbm.visible_bias = rng:normal(sites * categories)
  rbm.hidden_bias = rng:normal(2)
  return rbm
end

-- Every sequence's log probability, from the energy summed over the four hidden states.
local function enumerate(rbm)
  local weights, total = {}, 0
  for index = 0, 124 do
    local codes, text, weight = { index // 25, index // 5 % 5, index % 5 }, "", 0
    for state = 0, 3 do
      local hidden = sgbl.vector({ state & 1, state >> 1 })
      local exponent = rbm.hidden_bias:dot(hidden)
      for site, code in ipairs(codes) do
        local unit = (site - 1) * 5 + code + 1
        exponent = exponent + rbm.visible_bias[unit] + rbm.weights[unit]:dot(hidden)
      end
      weight = weight + math.exp(exponent)
    end
    for _, code in ipairs(codes) do
      text = text .. ALPHABET:sub(code + 1, code + 1)
    end
    weights[text], total = weight, total + weight
  end
  for text, weight in pairs(weights) do
    weights[text] = math.log(weight / total)
  end
  return weights, math.log(total)
end

describe("the scores of sequences", function()
  local rbm = random_rbm(3, 5)
  local log_p, log_z = enumerate(rbm)

  it("are log probabilities, given log Z", function()
    local list = { "ACG", "T-A", "GGG" }
    local from_text = sequences.score(rbm, list, { log_z = log_z })
    local from_codes = sequences.score(rbm, sequences.encode(list))
    for row, text in ipairs(list) do
      assert.near(log_p[text], from_text[row], 1e-10)
      assert.near(log_p[text] + log_z, from_codes[row], 1e-10)
    end
    assert.near(log_p["T-A"] + log_z, sequences.score(rbm, "u.a"), 1e-10)
  end)

  it("give every single mutation its change", function()
    local changes, own = sequences.mutations(rbm, "GA-"), "GA-"
    assert.same({ "G1", "A2", "-3" }, changes.row_names)
    for site = 1, 3 do
      for letter in ALPHABET:gmatch(".") do
        local mutant = own:sub(1, site - 1) .. letter .. own:sub(site + 1)
        assert.near(log_p[mutant] - log_p[own], changes:column(letter)[site], 1e-10)
      end
    end
  end)

  it("leave the caller's sequence as it was", function()
    local codes = sequences.encode({ "GA-", "TTT" })
    assert.same({ "-", "A", "C", "G", "T" }, sequences.mutations(rbm, codes[1]).names)
    assert.same({ "GA-", "TTT" }, sequences.decode(codes))
  end)

  it("refuse sequences that do not fit the model", function()
    local binary = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
    for pattern, call in pairs({
      ["got 4 columns, but the model has 3 sites"] = { "score", rbm, "ACGT" },
      ["has 21 letters, but the model has 5"] = { "score", rbm, sequences.encode({ "MKL" }) },
      ["give the model's 3 letters"] = { "score", random_rbm(3, 3), "ABC" },
      ["an RBM with categorical visible units"] = { "score", binary, "ACG" },
      ["expected one sequence, got 2"] = { "mutations", rbm, { "ACG", "ACT" } },
    }) do
      assert.error_matches(function()
        sequences[call[1]](call[2], call[3])
      end, pattern)
    end
  end)
end)
