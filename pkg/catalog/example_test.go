package catalog_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/skillpm/skillpm/pkg/catalog"
)

// An agent needs two things: the index in its system prompt, and a tool that
// loads what the model asks for.
func Example() {
	skills, err := catalog.Open("testdata/skills", catalog.Options{})
	if err != nil {
		log.Fatal(err)
	}
	index, err := skills.Index(catalog.IndexOptions{Tool: "use_skill", Budget: 2000})
	if err != nil {
		log.Fatal(err)
	}
	systemPrompt := "You are a release engineer.\n\n" + index

	useSkill := func(name, section string) string {
		text, err := skills.Load(name, catalog.LoadOptions{Section: section, Budget: 5000})
		if err != nil {
			return err.Error() // it tells the model what exists
		}
		return text
	}

	fmt.Println(systemPrompt)
	fmt.Println(useSkill("changelog", "Wording"))
	fmt.Println(useSkill("rolback", ""))
	// Output:
	// You are a release engineer.
	//
	// Before acting, if a skill below fits the task, load it with use_skill and follow it.
	//
	// - changelog: Writes release notes from merged commits. Use when tagging a release.
	// - rollback: Undoes a bad deployment. Use when production breaks after a deploy.
	//
	// ## Wording
	//
	// Start each entry with a verb.
	//
	// no skill named "rolback"; nearest first: rollback, changelog
}

func ExampleOpenFS() {
	folder := fstest.MapFS{ // or an embed.FS
		"greet/SKILL.md":  {Data: []byte("---\nname: greet\ndescription: Says hello.\n---\nSay hello.\n")},
		"broken/SKILL.md": {Data: []byte("---\nname: broken\n---\n")},
	}
	skills, err := catalog.OpenFS(folder, catalog.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range skills.Skills() {
		fmt.Println(s.Name, "-", s.Description)
	}
	for _, problem := range skills.Problems() {
		fmt.Println(problem)
	}
	// Output:
	// greet - Says hello.
	// broken/SKILL.md: it has no description
}

func ExampleCatalog_Load() {
	skills, err := catalog.Open("testdata/skills", catalog.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, opts := range []catalog.LoadOptions{{Contents: true}, {Section: "2"}, {File: "template.md"}} {
		text, err := skills.Load("changelog", opts)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(text)
	}
	// Output:
	// [1] Changelog (27 tokens)
	//   [2] Grouping (12 tokens)
	//   [3] Wording (11 tokens)
	//
	// ## Grouping
	//
	// Sort the commits into features and fixes.
	//
	// ## VERSION (DATE)
}

func ExampleCatalog_Match() {
	skills, err := catalog.Open("testdata/skills", catalog.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(skills.Match("we deployed and now production is down")[0].Name)
	fmt.Println(len(skills.Match("a recipe for pancakes")))
	// Output:
	// rollback
	// 0
}

func ExampleCatalog_LoadMatches() {
	skills, err := catalog.Open("testdata/skills", catalog.Options{Location: "skills"})
	if err != nil {
		log.Fatal(err)
	}
	text, err := skills.LoadMatches("undo this deployment", catalog.MatchOptions{Budget: 1000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(text)
	// Output:
	// Skill: rollback
	// Folder: skills/rollback (its paths start here)
	//
	// Redeploy the last good tag, then find the cause.
}
