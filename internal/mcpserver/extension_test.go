package mcpserver

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func (c *client) getSkill(uri string) (*getResult, error) {
	return mcp.CallCustomMethod[*getParams, *getResult](c.t.Context(), c.ClientSession, "skills/get", &getParams{URI: uri})
}

func TestExtensionListsEveryFileWithItsDigest(t *testing.T) {
	c := connect(t, map[string]string{
		"pdf/SKILL.md":         "\uFEFF" + document("pdf", "Forms.\r\nmetadata: {pages: 2}", "Body.\r\n"),
		"pdf/a b#%/模板.md":      "Template.",
		"pdf/logo.png":         "\x89PNG\x00",
		"pdf/empty":            "",
		"renamed/SKILL.md":     document("upstream", "Another name.", ""),
		"unquoted/SKILL.md":    document("unquoted", "This: that", ""),
		"capitalised/SKILL.md": document("Not Valid", "A name outside the specification.", ""),
	})
	if _, ok := c.InitializeResult().Capabilities.Extensions[extensionID]; !ok {
		t.Error("the extension is not declared")
	}
	list := must(mcp.CallCustomMethod[*mcp.ParamsBase, *listResult](t.Context(), c.ClientSession, "skills/list", &mcp.ParamsBase{}))
	var uris []string
	for _, e := range list.Skills {
		if got := must(c.getSkill(e.URI)).Skill; !reflect.DeepEqual(got, e) {
			t.Errorf("skills/get gave %+v, and skills/list %+v", got, e)
		}
		for _, r := range e.Resources {
			uris = append(uris, r.URI)
			contents := must(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: r.URI})).Contents[0]
			data := slices.Concat(contents.Blob, []byte(contents.Text))
			if got := (resource{r.URI, fmt.Sprintf("sha256:%x", sha256.Sum256(data)), int64(len(data))}); got != r {
				t.Errorf("read %+v, but %+v was listed", got, r)
			}
		}
	}
	want := []string{"skill://pdf/SKILL.md", "skill://pdf/a%20b%23%25/%E6%A8%A1%E6%9D%BF.md", "skill://pdf/empty", "skill://pdf/logo.png", "skill://renamed/upstream/SKILL.md"}
	if !slices.Equal(uris, want) {
		t.Fatalf("got %q, want %q", uris, want)
	}
	c.wantText(string(list.Skills[0].Frontmatter), `{"description":"Forms.","metadata":{"pages":2},"name":"pdf"}`)
	c.wantText(c.useSkill(), `"enum":["capitalised","pdf","renamed","unquoted"]`)
}

func TestExtensionReadsNothingOutsideASkill(t *testing.T) {
	c := connect(t, map[string]string{
		"secret.md":       "SECRET",
		"pdf/SKILL.md":    document("pdf", "Forms.", ""),
		"manual/SKILL.md": document("manual", "Drops tables.\ndisable-model-invocation: true", ""),
	})
	if err := os.Symlink(filepath.Join("..", "secret.md"), filepath.Join(c.dir, "pdf", "link.md")); err != nil {
		t.Skip(err)
	}
	for _, uri := range []string{
		"skill://pdf/link.md", "skill://pdf/../secret.md", "skill://pdf/%2E%2E%2Fsecret.md", "skill://../secret.md",
		"skill://secret.md", "skill://manual/SKILL.md", "skill://pdf", "pdf/SKILL.md",
	} {
		_, readErr := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		_, getErr := c.getSkill(uri)
		for _, err := range []error{readErr, getErr} {
			if e, ok := errors.AsType[*jsonrpc.Error](err); !ok || e.Code != jsonrpc.CodeInvalidParams {
				t.Errorf("%s: got %v", uri, err)
			}
		}
	}
}
