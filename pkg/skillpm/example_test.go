package skillpm_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/pkg/skillpm"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	// A source is usually "owner/repo@^1". A bundle is a repository in one file.
	bundle, _ := filepath.Abs("../../testdata/example/skills.bundle")

	project, err := skillpm.Open(ctx, dir, skillpm.Config{CacheDir: filepath.Join(dir, "cache")})
	if err != nil {
		panic(err)
	}
	if _, err := project.Add(ctx, skillpm.AddOptions{Source: bundle + "@^1", Skills: []string{"commit-message"}}); err != nil {
		panic(err)
	}
	skills, err := project.List(ctx)
	if err != nil {
		panic(err)
	}
	for _, s := range skills {
		fmt.Println(s.Name, s.Version, s.State, s.RequiredBy)
	}

	result, err := project.Update(ctx, skillpm.UpdateOptions{Latest: true})
	if err != nil {
		panic(err)
	}
	for _, c := range result.Skills {
		fmt.Println(c.Name, c.Old.Version, "->", c.New.Version, c.Outcome)
	}
	fmt.Println("verify:", project.Verify(ctx, skillpm.VerifyOptions{}))
	// Output:
	// commit-message 1.1.0 ok []
	// plain-prose 1.1.0 ok [commit-message]
	// commit-message 1.1.0 -> 2.0.0 replaced
	// plain-prose 1.1.0 -> 2.0.0 locked
	// verify: <nil>
}
