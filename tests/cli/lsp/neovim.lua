-- Edits the skill at `arg[1]` without saving it, through Neovim's own LSP commands.
local TIMEOUT_MS = 60000

local function wait_until(description, condition)
  assert(vim.wait(TIMEOUT_MS, condition, 20), 'timed out waiting for ' .. description)
end

local function send_request(method, line, character)
  local params = {
    textDocument = vim.lsp.util.make_text_document_params(0),
    position = { line = line, character = character },
  }
  local _, response = next(vim.lsp.buf_request_sync(0, method, params, TIMEOUT_MS))
  return response.result
end

vim.cmd.edit(arg[1])
wait_until('the server', function() return #vim.lsp.get_clients({ bufnr = 0, name = 'skills' }) == 1 end)

vim.api.nvim_buf_set_lines(0, 3, 3, true, { 'user-invokable: false' })
vim.api.nvim_buf_set_lines(0, -1, -1, true, { '😀 [milk](milk.md)' })
wait_until('two diagnostics', function() return #vim.diagnostic.get(0) == 2 end)
local link = vim.diagnostic.get(0, { lnum = 6 })[1]
assert(link.code == 'broken-link', link.code)
assert(vim.api.nvim_buf_get_text(0, 6, link.col, 6, link.end_col, {})[1] == 'milk.md')

vim.api.nvim_win_set_cursor(0, { 4, 0 })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait_until('the fix', function() return vim.fn.getline(4) == 'user-invocable: false' end)
wait_until('one diagnostic', function() return #vim.diagnostic.get(0) == 1 end)

local hover = send_request('textDocument/hover', 2, 16).contents.value
assert(hover:find('- tea: Brews tea.', 1, true), hover)
assert(send_request('textDocument/completion', 3, 16)[1].label == 'true')

vim.fn.writefile({ '[rules]', 'broken-link = "off"' }, 'skills.toml')
wait_until('the new config', function() return #vim.diagnostic.get(0) == 0 end)

vim.api.nvim_win_set_cursor(0, { 6, 20 })
vim.lsp.buf.definition()
wait_until('the linked file', function() return vim.fn.expand('%:t') == 'water.md' end)
print('passed')
