package config

import (
	"path/filepath"
	"syscall"
)

const mcpFileName = "mcp.json"

// MCPFile returns the user's list of MCP servers, which need not exist.
func (s *Settings) MCPFile() string { return filepath.Join(s.AgentDir(), mcpFileName) }

// ProjectMCPFile returns the list of MCP servers nearest to cwd, looking where a
// project's configuration is looked for. If there is none it says where one would go.
func (u *User) ProjectMCPFile(cwd string) (file string, found bool) {
	for _, beside := range u.projectFiles(cwd) {
		if file = filepath.Join(filepath.Dir(beside), mcpFileName); !absent(syscall.Access(file, syscall.F_OK)) {
			return file, true
		}
	}
	return file, false
}

// ReadMCPFile returns a list of MCP servers as UTF-8 with Unix line ends, however
// it was saved. A file that is not there is empty.
func ReadMCPFile(file string) ([]byte, error) {
	var r report
	text, _ := readText(file, &r)
	_, err := r.result()
	return text, err
}
