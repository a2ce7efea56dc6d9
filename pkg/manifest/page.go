package manifest

import (
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
)

// parsePage recognizes the address of a folder's or a SKILL.md's web page. head
// is its scheme and host.
func parsePage(head, rest string) (Source, bool, error) {
	rest, _, _ = strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	parts := strings.Split(strings.Trim(rest, "/"), "/")
	if strings.HasSuffix(rest, ".git") || strings.Contains(rest, "//") {
		return Source{}, false, nil
	}
	if s, ok, err := parseQueryPage(head, parts, query); ok {
		return s, true, err
	}
	repo, page, ok := splitView(head, parts)
	if !ok || strings.Contains(repo, "@") {
		return Source{}, false, nil
	}
	page, err := url.PathUnescape(page)
	if err != nil {
		return Source{}, true, errStrayPercent
	}
	// SKILL.md stays on, or a root skill's page would mean the whole repository.
	if folder, err := CleanPath(page); err != nil || folder == "." {
		return Source{}, true, errors.New("it is not the page of a folder at some ref")
	}
	return Source{Location: Location(head + "/" + repo), Page: path.Clean(page)}, true, nil
}

var errStrayPercent = errors.New("it has a stray % in its path")

// splitView divides a URL's path into the repository and REF/PATH. These words
// stand between the two:
//
//	tree, blob                      GitHub, and GitLab with or without /-/
//	src/branch, src/tag, src/commit Gitea and Forgejo; also with raw for src
//	src                             Bitbucket Cloud
func splitView(head string, parts []string) (repo, page string, ok bool) {
	isAt := func(i int, words ...string) bool { return i+1 < len(parts) && slices.Contains(words, parts[i]) }
	split := func(repoEnd, view int) (string, string, bool) {
		return strings.Join(parts[:repoEnd], "/"), strings.Join(parts[view+1:], "/"), true
	}
	if dash := slices.Index(parts, "-"); head != github && dash > 0 && isAt(dash+1, "tree", "blob") {
		return split(dash, dash+1)
	}
	for view := 2; view < len(parts); view++ {
		switch {
		case isAt(view, "tree", "blob") && (view == 2 || head == gitlab), isAt(view, "src") && view == 2 && strings.HasSuffix(head, "bitbucket.org"):
			return split(view, view)
		case isAt(view, "src", "raw") && isAt(view+1, "branch", "tag", "commit") && head != github && head != gitlab:
			return split(view, view+1)
		}
	}
	return "", "", false
}

// parseQueryPage recognizes the pages that have their ref in the query:
//
//	…/_git/REPO?path=/PATH&version=GBREF       Azure DevOps
//	…/projects/KEY/repos/REPO/browse/PATH?at=  Bitbucket Data Center
func parseQueryPage(head string, parts []string, query string) (s Source, ok bool, err error) {
	values, _ := url.ParseQuery(query)
	repo := parts
	switch at := slices.Index(parts, "repos"); {
	case query != "" && len(parts) > 1 && parts[len(parts)-2] == "_git":
		version := values.Get("version") // GB, GT or GC, for a branch, tag or commit
		s.Path, s.Ref = values.Get("path"), version[min(2, len(version)):]
	case at >= 2 && at+2 < len(parts) && parts[at+2] == "browse" && (parts[at-2] == "projects" || parts[at-2] == "users"):
		owner := parts[at-1]
		if parts[at-2] == "users" {
			owner = "~" + owner
		}
		repo = slices.Concat(parts[:at-2], []string{"scm", strings.ToLower(owner), parts[at+1] + ".git"})
		s.Ref = strings.TrimPrefix(strings.TrimPrefix(values.Get("at"), "refs/heads/"), "refs/tags/")
		if s.Path, err = url.PathUnescape(strings.Join(parts[at+3:], "/")); err != nil {
			return s, true, errStrayPercent
		}
	default:
		return s, false, nil
	}
	s.Location = Location(head + "/" + strings.Join(repo, "/"))
	if s.Path, err = CleanPath(strings.Trim(s.Path, "/")); err == nil {
		err = s.checkSelector()
	}
	return s, true, err
}

// pageURL is the inverse of parsePage.
func pageURL(repo Location, page string) string {
	view := "/-/tree/"
	if strings.HasPrefix(string(repo), github+"/") {
		view = "/tree/"
	}
	escaped := (&url.URL{Path: page}).EscapedPath()
	if strings.HasSuffix(escaped, ".git") {
		escaped += "/"
	}
	return string(repo) + view + escaped
}

// dropQuery removes what a browser adds to a repository's front page.
func dropQuery(head, rest string) (string, error) {
	before, _, hasQuery := strings.Cut(rest, "?")
	if hasQuery && head != github && head != gitlab {
		return "", errors.New("a URL takes no query, since that may hold a secret; use a git credential helper for a token, or download the file and add it by its path")
	}
	return before, nil
}
