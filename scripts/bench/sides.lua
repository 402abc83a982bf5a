---sgbl's end of sides.py: answers commands until the input ends.
---@param commands table<string, fun(...): string|number>
return function(commands)
  for line in io.lines() do
    local words = {}
    for word in line:gmatch("[^\t]+") do
      words[#words + 1] = tonumber(word) or word
    end
    print(commands[words[1]](table.unpack(words, 2)))
    io.stdout:flush()
  end
end
