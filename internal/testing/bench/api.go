package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/skillpm"
)

// apiCases has a row for every method of a project and of a catalog that does
// any work. Each run is a new process, which opens one and calls the method.
var apiCases = []row{
	{via: apiDoor, line: "Project.Add REPOS", in: nowhere, mode: fetchesAndWrites, want: hasNew},
	{via: apiDoor, line: "Project.Install", in: clone, mode: fetchesAndWrites, want: hasOld},
	{via: apiDoor, line: "Project.Update", in: installed, mode: fetchesAndWrites, want: hasNew},
	{via: apiDoor, line: "Project.Remove tides", in: installed, mode: writes, want: removes("skills/tides")},
	{via: apiDoor, line: "Project.Verify", in: installed, want: succeeds},
	{via: apiDoor, line: "Project.List", in: installed, want: namesAll},
	{via: apiDoor, line: "Catalog.Entries", in: authored, want: namesAll},
	{via: apiDoor, line: "Catalog.Skills", in: authored, want: namesAll},
	{via: apiDoor, line: "Catalog.Problems", in: authored, want: succeeds},
	{via: apiDoor, line: "Catalog.Index", in: authored, want: prints("needs-0")},
	{via: apiDoor, line: "Catalog.Has tides", in: authored, want: prints("true"), growth: flat},
	{via: apiDoor, line: "Catalog.Skill tides", in: authored, want: prints(probe), growth: flat},
	{via: apiDoor, line: "Catalog.Describe tides", in: authored, want: prints("Predicts"), growth: flat},
	{via: apiDoor, line: "Catalog.Load tides", in: authored, want: prints(probeText), growth: flat},
	{via: apiDoor, line: "Catalog.Match TASK", in: authored, want: prints(probe)},
	{via: apiDoor, line: "Catalog.Rank TASK", in: authored, want: prints(probe)},
	{via: apiDoor, line: "Catalog.ListMatches TASK", in: authored, want: prints(probe)},
	{via: apiDoor, line: "Catalog.LoadMatches TASK", in: authored, want: prints(probeText)},
	{via: apiDoor, line: "Catalog.Refresh", in: authored, want: prints("true")},
}

const apiRole = "api"

// callAPI calls a method in the current folder, and prints its result.
func callAPI(method string, args []string) error {
	if call, ok := catalogCalls[method]; ok {
		c, err := catalog.Open("skills", catalog.Options{})
		if err != nil {
			return err
		}
		return call(c, append(args, "")[0])
	}
	ctx, accept := context.Background(), skillpm.Options{Accept: true}
	p, err := skillpm.Open(ctx, ".", skillpm.Config{})
	if err != nil {
		return err
	}
	switch method {
	case "Project.Add":
		for i := 0; err == nil && i < len(args); i++ {
			_, err = p.Add(ctx, skillpm.AddOptions{Options: accept, Source: args[i], All: true})
		}
	case "Project.Install":
		_, err = p.Install(ctx, skillpm.InstallOptions{Locked: true})
	case "Project.Update":
		_, err = p.Update(ctx, skillpm.UpdateOptions{Options: accept})
	case "Project.Remove":
		_, err = p.Remove(ctx, args, accept)
	case "Project.Verify":
		err = p.Verify(ctx, skillpm.VerifyOptions{})
	case "Project.List":
		err = show(p.List(ctx))
	default:
		err = fmt.Errorf("there is no case for %s", method)
	}
	return err
}

var catalogCalls = map[string]func(c *catalog.Catalog, arg string) error{
	"Catalog.Entries": func(c *catalog.Catalog, _ string) error { return show(c.Entries(), nil) },
	"Catalog.Skills": func(c *catalog.Catalog, _ string) error {
		var names []string
		for _, s := range c.Skills() {
			names = append(names, s.Name)
		}
		return show(names, nil)
	},
	"Catalog.Problems": func(c *catalog.Catalog, _ string) error { return show(c.Problems(), nil) },
	"Catalog.Index":    func(c *catalog.Catalog, _ string) error { return show(c.Index(catalog.IndexOptions{})) },
	"Catalog.Has":      func(c *catalog.Catalog, name string) error { return show(c.Has(name), nil) },
	"Catalog.Skill":    func(c *catalog.Catalog, name string) error { return show(c.Skill(name)) },
	"Catalog.Describe": func(c *catalog.Catalog, name string) error { return show(c.Describe(name, catalog.Markdown, 0)) },
	"Catalog.Load":     func(c *catalog.Catalog, name string) error { return show(c.Load(name, catalog.LoadOptions{})) },
	"Catalog.Match":    func(c *catalog.Catalog, task string) error { return show(c.Match(task), nil) },
	"Catalog.Rank":     func(c *catalog.Catalog, task string) error { return show(c.Rank(task, catalog.MatchOptions{})) },
	"Catalog.ListMatches": func(c *catalog.Catalog, task string) error {
		return show(c.ListMatches(task, catalog.MatchOptions{}))
	},
	"Catalog.LoadMatches": func(c *catalog.Catalog, task string) error {
		return show(c.LoadMatches(task, catalog.MatchOptions{}))
	},
	"Catalog.Refresh": func(c *catalog.Catalog, _ string) error { return show(c.Refresh().Refresh().Has(probe), nil) },
}

func show[T any](result T, err error) error {
	_, writeErr := fmt.Fprintln(os.Stdout, result)
	return errors.Join(err, writeErr)
}
