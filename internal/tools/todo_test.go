package tools

import (
	"slices"
	"testing"
)

func TestTodoListLivesInItsState(t *testing.T) {
	r := newFileRig(t, nil)
	r.gives(todoTool, fileArgs{"action": "read"}, "No tasks.")
	r.State = r.call(todoTool, fileArgs{"action": "write", "todos": []fileArgs{
		{"content": "plan", "status": "completed"},
		{"content": "tidy", "priority": "low"},
		{"content": "build", "id": "b", "status": "in_progress"},
		{"content": "test", "priority": "high"},
	}}).State
	r.gives(todoTool, fileArgs{"action": "read"}, "1. [completed] plan\n2. [pending] tidy (low)\nb. [in_progress] build\n4. [pending] test (high)")
	r.gives(todoTool, fileArgs{"action": "actionable"}, "4. [pending] test (high)\nb. [in_progress] build\n2. [pending] tidy (low)")
	r.gives(todoTool, fileArgs{"action": "progress"}, "1 of 4 completed.")
	r.State = r.call(todoTool, fileArgs{"action": "write", "todos": []fileArgs{}}).State
	if string(r.State) != "[]" {
		t.Errorf("a cleared list is stored as %q", r.State)
	}
}

func TestTodoRefusesABadList(t *testing.T) {
	r := newFileRig(t, nil)
	task := fileArgs{"content": "a", "id": "1"}
	r.refuses(todoTool, fileArgs{"action": "write"}, "pass [] to clear")
	r.refuses(todoTool, fileArgs{"action": "write", "todos": []fileArgs{task, task}}, `two tasks have the id "1"`)
	r.refuses(todoTool, fileArgs{"action": "write", "todos": slices.Repeat([]fileArgs{task}, maxTodos+1)}, "the limit is 200")
	r.State = []byte("{")
	r.refuses(todoTool, fileArgs{"action": "read"}, "write a new one")
}
