/* SPDX-License-Identifier: GPL-2.0 */
/* The fixed parts of a page, as two strings; its data goes between them. */

	.section .rodata
	.globl page_head, page_script
page_head:
	.incbin "page/web/head.html"
	.ascii "<style>\n"
	.incbin "page/web/page.css"
	.asciz "</style>\n<script id=data type=application/json>"

/* The scripts share one scope, and the last one starts the page. */
page_script:
	.ascii "</script>\n<body>\n<script>\n"
	.incbin "page/web/format.js"
	.incbin "page/web/widgets.js"
	.incbin "page/web/flows.js"
	.incbin "page/web/graph.js"
	.incbin "page/web/spread.js"
	.incbin "page/web/grids.js"
	.incbin "page/web/flames.js"
	.incbin "page/web/topdown.js"
	.incbin "page/web/report.js"
	.incbin "page/web/compare.js"
	.incbin "page/web/main.js"
	.asciz "</script>\n<noscript>This page needs JavaScript.</noscript>\n"

	.section .note.GNU-stack, "", %progbits
