package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxTodos = 200

type todoParams struct {
	Action string `json:"action" enum:"read,write,progress,actionable"`
	Todos  []todo `json:"todos,omitempty" doc:"For write: the whole new list"`
}

type todo struct {
	ID       string `json:"id,omitempty"`
	Content  string `json:"content"`
	Status   string `json:"status,omitempty" enum:"pending,in_progress,completed"`
	Priority string `json:"priority,omitempty" enum:"high,medium,low"`
}

// The list lives in the session's history, as the state of the last write, so
// the tool has no effect that a crash could repeat.
var todoTool = Define("todo", Reads, "Keep this session's task list.", func(env Env, p todoParams) (Plan, error) {
	return Plan{Summary: p.Action, Run: func(context.Context) (Result, error) {
		if p.Action == "write" {
			return writeTodos(p.Todos)
		}
		var todos []todo
		if env.State != nil {
			if err := json.Unmarshal(env.State, &todos); err != nil {
				return Result{}, fmt.Errorf("the stored list is unreadable; write a new one: %w", err)
			}
		}
		open := slices.DeleteFunc(slices.Clone(todos), func(t todo) bool { return t.Status == "completed" })
		switch p.Action {
		case "progress":
			return Result{Text: fmt.Sprintf("%d of %d completed.", len(todos)-len(open), len(todos))}, nil
		case "actionable":
			rank := map[string]int{"high": -1, "low": 1}
			slices.SortStableFunc(open, func(a, b todo) int { return rank[a.Priority] - rank[b.Priority] })
			return Result{Text: listTodos(open)}, nil
		default:
			return Result{Text: listTodos(todos)}, nil
		}
	}}, nil
})

func writeTodos(todos []todo) (Result, error) {
	if todos == nil {
		return Result{}, errors.New("write needs todos; pass [] to clear the list")
	}
	if len(todos) > maxTodos {
		return Result{}, fmt.Errorf("%d tasks are too many; the limit is %d", len(todos), maxTodos)
	}
	seen := map[string]bool{}
	for i := range todos {
		task := &todos[i]
		if task.ID == "" {
			task.ID = strconv.Itoa(i + 1)
		}
		if task.Status == "" {
			task.Status = "pending"
		}
		if seen[task.ID] {
			return Result{}, fmt.Errorf("two tasks have the id %q", task.ID)
		}
		seen[task.ID] = true
	}
	state, err := json.Marshal(todos)
	return Result{Text: listTodos(todos), State: state}, err
}

func listTodos(todos []todo) string {
	if len(todos) == 0 {
		return "No tasks."
	}
	lines := make([]string, len(todos))
	for i, task := range todos {
		lines[i] = fmt.Sprintf("%s. [%s] %s", task.ID, task.Status, task.Content)
		if task.Priority != "" {
			lines[i] += " (" + task.Priority + ")"
		}
	}
	return strings.Join(lines, "\n")
}
