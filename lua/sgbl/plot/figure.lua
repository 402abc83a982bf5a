---Lays frames out in a grid, has gnuplot draw them, and delivers the picture.
local Script = require("sgbl.plot.script")
local call_as = require("sgbl.base.call_as")
local device = require("sgbl.plot.device")
local errors = require("sgbl.errors")
local fs = require("sgbl.native.fs")
local gnuplot = require("sgbl.plot.gnuplot")
local notebook = require("sgbl.notebook")
local process = require("sgbl.native.cluster")
local text = require("sgbl.plot.text")

local figure = {}

---@class sgbl.plot.Figure
---@field frames (sgbl.plot.Frame|false)[] row by row; false leaves a cell empty
---@field columns integer
---@field title? string
---@field size number[] in inches, unless the user gives one

---Shares out a length among tracks (the columns or the rows), so that all axes are equally long.
---@param margins number[][] the widest margin before and after the axes of each track
---@param length number characters
---@return number[] starts where each track's axes begin
---@return number inner their length
local function share_out(margins, length)
  local needed = 0
  for _, margin in ipairs(margins) do
    needed = needed + margin[1] + margin[2]
  end
  -- Long labels are cut off rather than leaving no room for the data.
  local shrink = math.min(1, 0.7 * length / needed)
  local inner, starts, position = (length - shrink * needed) / #margins, {}, 0
  for track, margin in ipairs(margins) do
    starts[track] = position + shrink * margin[1]
    position = starts[track] + inner + shrink * margin[2]
  end
  return starts, inner
end

---@param layout sgbl.plot.Figure
---@param index integer
---@return integer row
---@return integer column
local function cell_of(layout, index)
  return (index - 1) // layout.columns + 1, (index - 1) % layout.columns + 1
end

---Frames of one column share their left and right margins, and those of one row the other two, so
---that the axes line up.
---@param layout sgbl.plot.Figure
---@param target sgbl.plot.Device
---@param cell_rows number the height of a cell in characters
---@return number[][] column_margins
---@return number[][] row_margins
local function shared_margins(layout, target, cell_rows)
  local by_column, by_row = {}, {}
  local function widen(margin, before, after)
    if target.is_text then
      before, after = math.ceil(before), math.ceil(after)
    end
    return { math.max(margin[1], before), math.max(margin[2], after) }
  end
  for index, frame in ipairs(layout.frames) do
    local row, column = cell_of(layout, index)
    local needed = frame and frame:arrange(target.columns / layout.columns, cell_rows, target)
      or { left = 0, right = 0, top = 0, bottom = 0 }
    by_column[column] = widen(by_column[column] or { 0, 0 }, needed.left, needed.right)
    by_row[row] = widen(by_row[row] or { 0, 0 }, needed.top, needed.bottom)
  end
  return by_column, by_row
end

---@param layout sgbl.plot.Figure
---@param target sgbl.plot.Device
---@param grid_rows integer
---@return string
local function write_script(layout, target, grid_rows)
  local script = Script.new()
  script:add("reset session\nset encoding utf8\nset terminal %s", target.terminal)
  if #layout.frames > 1 then
    script:add("set multiplot")
  end

  local _, title_lines = text.size(layout.title)
  local title_rows = target.is_text and title_lines + 0.5 or 1.5 * title_lines
  local free_rows = target.rows - math.min(title_rows, target.rows / 3)
  local column_margins, row_margins = shared_margins(layout, target, free_rows / grid_rows)
  local lefts, columns = share_out(column_margins, target.columns)
  local tops, rows = share_out(row_margins, free_rows)
  local title = layout.title
  for index, frame in ipairs(layout.frames) do
    if frame then
      local row, column = cell_of(layout, index)
      local width, height = frame:shape(columns, rows, target.character_shape)
      local left = lefts[column] + (columns - width) / 2
      local top = free_rows - tops[row] - (rows - height) / 2
      script:add("reset")
      script:add("set lmargin at screen %f", left / target.columns)
      script:add("set rmargin at screen %f", (left + width) / target.columns)
      script:add("set bmargin at screen %f", (top - height) / target.rows)
      script:add("set tmargin at screen %f", top / target.rows)
      if title then
        local level = 1 - (target.is_text and 0.5 or 0.9) / target.rows
        script:add('set label %s at screen 0.5, %f center font ",11"', text.quote(title), level)
        title = nil
      end
      frame:write(script, width, height)
    end
  end
  script:add("unset multiplot")
  return script:text()
end

---Drops form feeds, the spaces at the ends of lines, and the blank lines above and below.
---@param picture string
---@return string
local function without_blanks(picture)
  local lines, first, last = {}, nil, nil
  for line in picture:gsub("\f", ""):gmatch("([^\n]*)\n") do
    lines[#lines + 1] = line:gsub(" +$", "")
    if line:gsub("\27%[[%d;]*m", ""):find("%S") then
      first, last = first or #lines, #lines
    end
  end
  local color_reset = picture:find("\27", 1, true) and "\27[0m" or ""
  return table.concat(lines, "\n", first or 1, last or 0) .. color_reset .. "\n"
end

---Draws the figure. It returns the text of one meant for the terminal, and delivers any other.
---@param caller string
---@param layout sgbl.plot.Figure
---@param options table checked against `device.RULES`
---@param place? integer in a notebook, to draw over what stands there
---@return string?
function figure.render(caller, layout, options, place)
  if process.rank ~= 0 and not options.file then
    return nil -- the screen belongs to rank 0
  end
  local grid_rows = math.ceil(#layout.frames / layout.columns)
  local target = device.choose(caller, options, layout.size, grid_rows)
  local drawing = options.file and ("%s: cannot draw %s"):format(caller, options.file) or caller
  local picture = gnuplot.run(drawing, write_script(layout, target, grid_rows))
  if target.is_window then
    return nil
  elseif picture == "" then
    errors.raise("io", drawing, "gnuplot drew nothing")
  elseif target.inline_width then
    notebook.show({ png = picture, width = target.inline_width }, place)
    return nil
  elseif target.is_text then
    picture = without_blanks(text.restore(picture))
  elseif target.terminal:find("^svg") then
    picture = text.restore(picture)
  end
  if not options.file then
    return picture
  end

  call_as(caller, fs.write_atomically, options.file, picture)
  return nil
end

---@param caller string
---@param layout sgbl.plot.Figure
---@param options table checked against `device.RULES`
function figure.show(caller, layout, options)
  local picture = figure.render(caller, layout, options)
  if picture then
    io.stdout:write(picture):flush()
  end
end

return figure
