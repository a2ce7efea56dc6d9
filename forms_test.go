package main

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testing/scripttest"
)

// TestForms runs one script against each form of a source without history.
// COLD is the number of requests that a locked install of its four skills takes.
func TestForms(t *testing.T) {
	forms := map[string]string{
		"site-0.1":     "FORM=0.1 TYPE=site PLACE=docs COLD=8",
		"site-0.2":     "FORM=0.2 TYPE=site PLACE=docs COLD=4 MODES=1",
		"site-0.2-zip": "FORM=0.2-zip TYPE=site PLACE=docs COLD=4 MODES=1",
	}
	for _, extension := range []string{"zip", "skill", "tar.gz", "tgz"} {
		forms[extension+"-url"] = "FORM=file TYPE=file MODES=1 COLD=1 PLACE=all." + extension
		forms[extension+"-path"] = "FORM=file TYPE=file MODES=1 COLD=0 LOCAL=1 PLACE=all." + extension
	}
	for name, vars := range forms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			params := scripttest.Params("testdata/forms", strings.Fields(vars)...)
			params.Condition = func(condition string) (bool, error) {
				variable, ok := strings.CutPrefix(condition, "env:")
				if !ok {
					return false, os.ErrInvalid
				}
				return strings.Contains(vars, variable+"="), nil
			}
			testscript.Run(t, params)
		})
	}
}
